import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from minigames.envs.sb3 import SB3VecEnv
from minigames.envs.wrappers import continuous_targets, float_observations


def beacon(games):
    env = gymnasium.make_vec("minigames:sc2/MoveToBeacon-v0", num_envs=games)
    return SB3VecEnv(continuous_targets(float_observations(env)))


torch.set_num_threads(1)  # The network is small, and more threads only wait for each other.
settings = dict(n_steps=32, batch_size=512, n_epochs=4, gamma=0.9, learning_rate=2e-3)
model = PPO("MlpPolicy", beacon(128), seed=0, policy_kwargs={"log_std_init": -1}, **settings)
model.learn(800_000)

games = beacon(100)
games.seed(1)
mean, deviation = evaluate_policy(model, games, n_eval_episodes=200, deterministic=False)
print(f"{mean:.1f} (standard deviation {deviation:.1f}), simulated")
