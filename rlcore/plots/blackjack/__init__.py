"""Pictures of blackjack: hands, strategy charts and value surfaces."""
