from .grader import Grader as Grader
from .learning import LEARNING as LEARNING
from .patches import patch as patch
from .tiles import Tiles as Tiles
from .verdicts import label_images as label_images
