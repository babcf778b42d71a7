"""What all pictures share, whatever their subject: `Picture`, its layout, the theme and marks."""
