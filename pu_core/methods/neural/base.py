"""What the methods with an objective of their own have in common."""

from pu_core.methods.base import estimator
from pu_core.methods.image_networks import network_setting, with_network
from pu_core.methods.networks import PAPER, RESNET, NetworkSettings
from pu_core.training.method import Adapted, Context


@estimator
class NeuralClassifier(NetworkSettings):
    """A method that always trains a network."""

    network: str = network_setting(PAPER, RESNET)

    def adapted(self, context: Context) -> Adapted:
        return with_network(self, context)

    def uses_torch(self) -> bool:
        return True
