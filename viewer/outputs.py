"""Where tracks go: a window, a video, a replay file, or several of these."""

import itertools
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from common.evaluation.replay import Track, save_replay
from common.storage import replacing
from minigames.errors import UserError
from viewer.file_kinds import GAME_REPLAY, REPLAY, check_replaceable

log = logging.getLogger("sc2-a2c")


class Outputs(NamedTuple):
    """The files that an episode is to be written to."""

    video: Path | None = None
    replay: Path | None = None
    step: int | None = None  # The one that a picture shows.

    def check(self) -> None:
        """This comes before the slow work, so that none of that is wasted."""
        video, replay, step = self
        if step is not None and not (video and video.suffix.lower() == ".png"):
            raise UserError("--step chooses the frame of a picture. Add --video frame.png.")
        if video:
            from viewer.video import check_video_path

            check_video_path(video)
        if replay:
            check_replaceable(replay, GAME_REPLAY if is_game_replay(replay) else REPLAY)
        if video and replay and video.resolve() == replay.resolve():
            raise UserError(f"--video and --save_replay both name {video}. Give each its own file.")
        for path in filter(None, (video, replay)):
            path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, tracks: list[Track]) -> None:
        if is_game_replay(self.replay):
            raise UserError("Only the game writes a .SC2Replay. Use another name.")
        self.check()  # A file may have appeared during the episodes.
        if self.replay:
            save_replay(self.replay, tracks)
            log.info("Saved the replay to %s", self.replay.resolve())
        if self.video:
            from viewer.video import write_video

            write_video(self.video, tracks, self.step)
            log.info("Saved the episode to %s", self.video.resolve())


def record_in(folder: Path, tracks: list[Track]) -> None:
    """Each goes under a new name, so that a folder can be added to."""
    for track in tracks:
        save_replay(_unused(folder, _name_of(track), ".replay"), [track])


def show(episodes: Iterable[list[Track]]) -> None:
    """Opens a window. With no display, writes the first episode to a new video file instead."""
    from viewer.window import Window, has_display

    if has_display():
        Window(episodes).run()
        return
    log.info("There is no display, so this writes a video.")
    tracks = next(iter(episodes))
    Outputs(video=_unused(Path(), _name_of(tracks[0]), ".mp4")).write(tracks)


def _name_of(track: Track) -> str:
    """Such as MoveToBeacon_script_seed2147483648_score26."""
    map_name, agent = ("".join(filter(str.isalnum, str(n)))[:40] for n in (track.map, track.agent))
    return f"{map_name}_{agent}_seed{track.seed}_score{track.score}"


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    stems = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
    return next(path for name in stems if not (path := folder / f"{name}{suffix}").exists())


def is_game_replay(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".sc2replay"


def game_replay_saver(wanted: Path | None, map_name: str) -> Callable[[bytes], None]:
    """Saves the first replay to `wanted`, if that is a .SC2Replay, and others under replays/."""
    paths = [wanted] if wanted and is_game_replay(wanted) else []

    def save(data: bytes) -> None:
        numbered = (Path("replays", f"{map_name}-{n}.SC2Replay") for n in itertools.count(1))
        path = paths.pop() if paths else next(path for path in numbered if not path.exists())
        path.parent.mkdir(exist_ok=True)
        check_replaceable(path, GAME_REPLAY)
        with replacing(path) as partial:
            partial.write_bytes(data)
        log.info("Saved the game's replay to %s", path.resolve())

    return save
