"""The liver, its segments and vessels, and a lesion's place among them."""
