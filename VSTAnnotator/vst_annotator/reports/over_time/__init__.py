"""A report beside the patient's earlier studies, from what the report itself stores of them."""
