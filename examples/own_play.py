"""Records some play, and trains on the recordings with no script.

Put "human" in place of "script" to record your own. The same as commands:
    python enjoy.py --agent script --episodes 20 --record demonstrations
    python train.py --demonstrations demonstrations
"""

import a2c

if __name__ == "__main__":
    for seed in range(1, 21):
        episode = a2c.watch("script", map="CollectMineralShards", seed=seed)
        episode.save(f"demonstrations/{seed}.replay")
    result = a2c.train(a2c.Settings(demonstrations="demonstrations"))
    print(result.score)
