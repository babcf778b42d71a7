"""How pictures are drawn, whatever their subject: the theme, marks, layout and speed tricks."""
