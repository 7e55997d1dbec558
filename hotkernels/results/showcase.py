"""The showcase study's record: our models at work, beside scikit-learn's."""

from hotkernels.results import Record

SIDE = 1000  # a map's coordinates are whole numbers in 0..SIDE, from the lower left
Point = tuple[int, int]


class Score(Record):
    """Accuracy on each split, cross entropy on the test split, and one timing of the fit."""

    train: float
    test: float
    cross_entropy: float | None = None
    seconds: float | None = None


class Comparison(Record):
    """`rival` names scikit-learn's estimator; `unlike` says how its work differs, if it does."""

    data: str
    method: str
    ours: Score
    theirs: Score
    rival: str
    unlike: str = ""


class Map(Record):
    """`regions[c]` holds the outlines of where class c is predicted."""

    title: str
    accuracy: float
    regions: list[list[list[Point]]]


class Atlas(Record):
    """Maps over one data set. `points[c]` is a sample of the test rows of class c."""

    data: str
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    points: list[list[Point]]
    maps: list[Map]


class LossPair(Record):
    """`agreement` is the share of test rows given one class; `angle` lies between the weights."""

    updates: int
    perceptron: Comparison
    logistic: Comparison
    agreement: float
    angle: float


class Binary(Record):
    pairs: list[LossPair]
    atlases: list[Atlas]


class DescentPair(Record):
    """`solved` is LogisticRegression with its own solver and defaults."""

    sgd: Comparison
    gd: Comparison
    solved: Score


class Softmax(Record):
    pairs: list[DescentPair]
    atlases: list[Atlas]


class TrigFit(Record):
    """`curve` is the fit at evenly spaced x over the whole range."""

    k: int
    curve: list[float]
    train_error: float
    test_error: float


class TrigChoice(Record):
    k: int
    weights: list[float]
    test_error: float
    seconds: float


class Trig(Record):
    """The errors are mean squared, and the two lists of them are indexed by k."""

    x: list[float]
    y: list[float]
    x_range: tuple[float, float]
    noise_variance: float
    folds: int
    fits: list[TrigFit]
    train_errors: list[float]
    validation_errors: list[float]
    ours: TrigChoice
    theirs: TrigChoice


class Clusters(Record):
    """`fits` train on each side; `loaded` predict from scikit-learn's parameters."""

    fits: list[Comparison]
    loaded: list[Comparison]
    atlas: Atlas


class Series(Record):
    """Networks that differ in one setting. `rows` give both forward passes the same weights."""

    title: str
    rows: list[Comparison]
    atlas: Atlas


class HiddenLayer(Record):
    """`course` is trained by MLPClassifier with its momentum and L2; `race` by both sides alike."""

    step: float
    batch_size: int
    by_units: Series
    by_epochs: Series
    by_seed: Series
    course: Comparison
    race: Comparison


class Training(Record):
    """Test scores after 0, 1, … epochs. `result` is a separate, timed fit."""

    ours: list[Score]
    theirs: list[Score]
    result: Comparison


class Deep(Record):
    widths: list[int]
    step: float
    gd: Training
    sgd: Training


class Published(Record):
    """An accuracy that was published to `decimals` places."""

    data: str
    method: str
    split: str
    published: float
    decimals: int
    ours: float


class Showcase(Record):
    shortened: bool
    binary: Binary
    softmax: Softmax
    trig: Trig
    clusters: Clusters
    hidden_layer: HiddenLayer
    deep: Deep
    published: list[Published]
