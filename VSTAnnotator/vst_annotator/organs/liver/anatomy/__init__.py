"""The liver, its vessels and phases, and a lesion's place among them."""
