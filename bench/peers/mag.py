"""The sizes of ogbn-mag, and the settings of OGB's example for it."""

NODES = {"paper": 736_389, "author": 1_134_649, "institution": 8_740, "field": 59_965}
EDGES = {
    ("paper", "paper"): 5_416_271,
    ("author", "paper"): 7_145_660,
    ("author", "institution"): 1_043_998,
    ("paper", "field"): 7_505_078,
}
FEATURES = 128
CLASSES = 349
TRAINING_PAPERS = 629_571

HIDDEN = 64
FANOUT = [25, 20]

Relation = tuple[str, str, str]
RELATIONS: list[Relation] = sorted(
    {(source, f"{source}_{target}", target) for ends in EDGES for source, target in (ends, ends[::-1])}
)
