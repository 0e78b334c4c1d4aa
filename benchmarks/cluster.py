"""Ray's speed with one worker and with two. `benchmarks.against` has the trainer's cost with 16."""

from benchmarks.runs import brief, folder_for_runs, train
from benchmarks.tables import header, row


def main() -> None:
    header("Workers", "Games of shards", "Steps/s")
    with folder_for_runs() as folder:
        for workers in (1, 2):
            arguments = ("--num_agents", 128, "--num_scripts", 0, *brief(300_000))
            run = train(folder / str(workers), "--ray_workers", workers, *arguments)
            row(workers, 128, f"{run.speed:,.0f}")


if __name__ == "__main__":
    main()
