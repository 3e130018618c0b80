from .card import Card as Card
from .card import Settings as Settings
from .classifier import Classifier as Classifier
from .contract import Example as Example
from .model import Model as Model
from .training import check_labels as check_labels
from .training import train as train
from .verdict import Verdict as Verdict
