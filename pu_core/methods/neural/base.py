"""What the methods with an objective of their own have in common."""

from pu_core.methods.base import estimator
from pu_core.methods.networks import NetworkSettings


@estimator
class NeuralClassifier(NetworkSettings):
    """A method that always trains a network."""

    def uses_torch(self) -> bool:
        return True
