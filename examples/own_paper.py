"""A table and a plot with intervals over seeds. The same as commands:
python train.py --map MoveToBeacon --seed 0,1,2 --lr 1e-3,1e-2 --run_dir runs/rates
python -m a2c.compare runs/rates --plot rates.png
"""

import a2c
from a2c.compare import compare

if __name__ == "__main__":
    results = [
        a2c.train(a2c.Settings(map="MoveToBeacon", seed=seed, lr=lr), progress=False)
        for seed in range(3)
        for lr in (1e-3, 1e-2)
    ]
    comparison = compare(*results)
    print(comparison.markdown())
    comparison.plot("rates.png")
