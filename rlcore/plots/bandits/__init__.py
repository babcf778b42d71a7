"""Pictures of bandits: races, single runs, beliefs and contexts."""
