"""Views of what a model learned."""
