"""Where tracks go: a window, a video, a replay file, or several of these."""

import itertools
import logging
from collections.abc import Callable
from pathlib import Path

from common.evaluation.replay import Track, save_replay
from common.storage import replacing
from minigames.errors import UserError
from viewer.file_kinds import GAME_REPLAY, REPLAY, check_replaceable

log = logging.getLogger("sc2-a2c")


def check_outputs(video: Path | None, replay: Path | None) -> None:
    """Before the slow work, so that none of it is wasted."""
    if video:
        from viewer.video import check_video_path

        check_video_path(video)
    if replay:
        check_replaceable(replay, GAME_REPLAY if is_game_replay(replay) else REPLAY)
    if video and replay and video.resolve() == replay.resolve():
        raise UserError(f"--video and --save_replay both name {video}. Give each its own file.")
    for path in filter(None, (video, replay)):
        path.parent.mkdir(parents=True, exist_ok=True)


def write_outputs(tracks: list[Track], video: Path | None, replay: Path | None) -> None:
    if is_game_replay(replay):
        raise UserError("Only the game writes a .SC2Replay. Use another name.")
    if replay:
        check_replaceable(replay, REPLAY)  # Again: it may have appeared during the episodes.
        save_replay(replay, tracks)
        log.info("Saved the replay to %s", replay.resolve())
    if video:
        from viewer.video import write_video

        write_video(video, tracks)
        log.info("Saved the video to %s", video.resolve())


def record_in(folder: Path, track: Track) -> None:
    """Under a new name, so that a folder can be added to."""
    save_replay(_unused(folder, f"{track.agent}{track.seed}", ".replay"), [track])


def show(episodes: Callable[[int], list[Track]]) -> None:
    """Opens a window. With no display, writes the first episode to a new video file instead."""
    from viewer.window import Window, has_display

    if has_display():
        Window(episodes).run()
        return
    log.info("There is no display, so this writes a video.")
    tracks = episodes(0)
    write_outputs(tracks, _unused(Path(), str(tracks[0].map), ".mp4"), None)


def _unused(folder: Path, name: str, suffix: str) -> Path:
    stem = "".join(filter(str.isalnum, name))[:40]
    paths = (folder / f"{stem}-{count}{suffix}" for count in itertools.count(1))
    return next(path for path in paths if not path.exists())


def is_game_replay(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() == ".sc2replay"


def game_replay_saver(wanted: Path | None, map_name: str) -> Callable[[bytes], None]:
    """Saves the first replay to `wanted`, if that is a .SC2Replay, and others under replays/."""
    paths = [wanted] if wanted and is_game_replay(wanted) else []

    def save(data: bytes) -> None:
        path = paths.pop() if paths else _unused(Path("replays"), map_name, ".SC2Replay")
        path.parent.mkdir(exist_ok=True)
        check_replaceable(path, GAME_REPLAY)
        with replacing(path) as partial:
            partial.write_bytes(data)
        log.info("Saved the game's replay to %s", path.resolve())

    return save
