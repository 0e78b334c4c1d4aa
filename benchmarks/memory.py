"""The peak memory of the default run and of the largest ones allowed, over their first updates."""

from benchmarks.runs import folder_for_runs, train
from benchmarks.tables import header, row

_CASES = (
    "--timesteps 2e4",
    "--lstm_layers 1 --nsteps 240 --timesteps 6e4",
    "--map BuildMarines --width 512 --nsteps 256 --threads 256 --timesteps 1.6e4",
    "--interface pysc2 --screen 128 --timesteps 1e3",
    "--interface pysc2 --policy paper --screen 64 --timesteps 700",
)
_NO_SCORING = (
    "--step_mul",
    480,
    "--validations",
    1,
    "--validation_episodes",
    1,
    "--eval_episodes",
    1,
)


def main() -> None:
    header("Flags", "Peak")
    with folder_for_runs() as folder:
        for number, flags in enumerate(_CASES):
            run = train(folder / str(number), *flags.split(), *_NO_SCORING)
            row(
                f"`{flags.partition(' --timesteps')[0]}`" if number else "None",
                f"{max(run.memory) / 1024:.1f} GB",
            )


if __name__ == "__main__":
    main()
