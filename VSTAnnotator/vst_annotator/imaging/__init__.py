"""Images, masks and their geometry, and reading them into a Case."""
