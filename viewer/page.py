"""One web page that shows an episode, and needs no other file and no network."""

import html
import string

from common.evaluation.replay import Track
from viewer.file_kinds import PAGE_MARK

# The browser's own controls would cover the picture, so they serve only where scripts are off.
_PAGE = string.Template("""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
$mark
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>$title</title>
<style>
  body { background: #0d111a; color: #e5eaf3; font: 15px sans-serif; margin: 1em; }
  main { margin: auto; width: fit-content; max-width: 100%; }
  nav { display: flex; gap: 0.5em; }
  #seek { flex: 1; min-width: 0; }
  #play { width: 5em; }
</style>
<main>
  $video
  <nav>
    <button id="play" title="Space">Play</button>
    <button id="back" title="Left arrow">Back</button>
    <button id="on" title="Right arrow">Forward</button>
    <input id="seek" type="range" max="1" step="any" value="0" aria-label="Time">
    <select id="speed" aria-label="Speed">
      <option value="0.25">Slow<option value="1" selected>Normal<option value="3">Fast
    </select>
  </nav>
  $scores
</main>
<script>
  const [video, play, back, on, seek, speed] =
    document.querySelectorAll("video, #play, #back, #on, #seek, #speed");
  const step = frames => { video.pause(); video.currentTime += frames / $frame_rate; };
  video.controls = false;
  video.onclick = play.onclick = () => video.paused ? video.play() : video.pause();
  video.onplay = video.onpause = () => play.textContent = video.paused ? "Play" : "Pause";
  video.ontimeupdate = () => seek.value = video.currentTime / video.duration;
  seek.oninput = () => { video.pause(); video.currentTime = seek.value * video.duration; };
  speed.onchange = () => video.playbackRate = speed.value;
  back.onclick = () => step(-1);
  on.onclick = () => step(1);
  document.onkeydown = event => {
    const button = {" ": play, ArrowLeft: back, ArrowRight: on}[event.key];
    if (button) { event.preventDefault(); button.click(); }
  };
  video.onplay();
</script>
</html>
""")


def page_around(video: str, tracks: list[Track], frame_rate: float) -> str:
    """`video` is an HTML element."""
    scores = (
        f"{track.agent} scores {track.score} on {track.title}"
        f" ({track.label}, step_mul {track.step_mul}, seed {track.seed})."
        for track in tracks
    )
    return _PAGE.substitute(
        mark=PAGE_MARK,
        title=html.escape(tracks[0].title),
        video=video,
        scores="".join(f"<p>{html.escape(line)}</p>" for line in scores),
        frame_rate=frame_rate,
    )
