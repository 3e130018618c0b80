"""The paper's classifiers as candidates for `train`."""

from cellwarden.learning.classifier_card import View
from cellwarden.learning.contract import Candidate
from cellwarden.relaxometry.classification.paper.views import CENTROIDS

SVM, NETWORK, MSC_NETWORK = METHODS = ("paper-svm", "paper-network", "paper-msc-network")


def candidate(method: str, gate_view: View) -> Candidate:
    """One of `METHODS`. Only now is sklearn or torch imported."""
    if method == SVM:
        from cellwarden.relaxometry.classification.paper.svm import CentroidSvm

        return Candidate(method, CENTROIDS, CentroidSvm.fit, gate_view)

    from cellwarden.relaxometry.classification.paper.vgg import FOR_LINES, FOR_MSCS

    vgg = {NETWORK: FOR_LINES, MSC_NETWORK: FOR_MSCS}[method]
    return Candidate(method, vgg.view, vgg.fit, gate_view, slow=True)
