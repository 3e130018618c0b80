from .loop import Recipe as Recipe
from .loop import train_network as train_network
from .muon import Muon as Muon
from .network import Epoch as Epoch
from .network import Network as Network
from .objectives import classification as classification
