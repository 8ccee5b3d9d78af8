"""Many cases: batch runs, the store and its queries, agreement, follow-up."""
