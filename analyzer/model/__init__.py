"""Everything that needs a model. `passes` imports torch only once a model has to be loaded."""
