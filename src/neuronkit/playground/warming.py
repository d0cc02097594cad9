"""Loading every kernel at the start, so that no click waits for one."""

from neuronkit.playground import card, hidden_layer, logic, perceptron
from neuronkit.playground.points import SampleAsked, sample_points
from neuronkit.playground.uploads import TableFile


def warm_kernels() -> None:
    """Ask each view a small question, in the order of the tabs."""
    cloud = sample_points(SampleAsked("ring"), _unwatched)
    perceptron.run(perceptron.RunAsked(cloud, 0.1, 1, (0, 0, 0)), _unwatched)
    hidden_layer.run(hidden_layer.RunAsked(cloud, 2, "tanh", 0.1, 1, 0), _unwatched)
    logic.solve(logic.LogicAsked("a & b | c & d | (a ^ e)"), _unwatched)
    rows = "".join(f"{x},{y},{y > 0},{int(label or x > 0.5)}\n" for x, y, label in cloud.points)
    table = TableFile("warming.csv", f"x,y,upper,label\n{rows}".encode())
    card.fit(card.CardAsked(table, "label", "scorecard"), _unwatched)
    card.fit(card.CardAsked(table, "label", "checklist", size=2), _unwatched)


def _unwatched(stage: str, share: float) -> None:
    pass
