// A clip on the stage. Its boxes are drawn over it as it plays, and arrive while it is tracked.

import { boxOver, byId, colourAt, element, lostServer, say, setStage, upload } from "./common.js";

export class ClipView {
  frames = []; // the matches of each frame that has any, in order
  // A file's own clock need not start at 0, and the browser's times keep its offset while the
  // server's do not. Both are therefore counted from the first frame.
  firstMediaTime;
  elapsed = 0; // from the first frame to the one on screen

  constructor(file) {
    this.file = file;
    this.video = element("video", { controls: true, muted: true, loop: true, preload: "auto" });
    this.video.setAttribute("controlslist", "nofullscreen"); // which would leave the boxes behind
  }

  async open(signal) {
    const firstFrame = new Promise((resolve) => {
      const onFrame = (_, { mediaTime }) => {
        this.firstMediaTime ??= mediaTime;
        this.elapsed = mediaTime - this.firstMediaTime;
        resolve();
        this.draw();
        this.video.requestVideoFrameCallback(onFrame);
      };
      this.video.requestVideoFrameCallback(onFrame);
    });
    if (!(await this.load(this.file))) {
      say("Converting the clip for this browser…", "busy");
      const copy = await upload("/page/playable", { clip: this.file }, signal);
      if (!(await this.load(await copy.blob()))) throw new Error("This browser cannot play H.264.");
    }
    signal.throwIfAborted();
    setStage(this.video, this.video.videoWidth, this.video.videoHeight);
    await firstFrame;
    signal.throwIfAborted();
  }

  /** Whether the browser can show this clip. Of some, it can play only the sound. */
  load(blob) {
    URL.revokeObjectURL(this.video.src);
    return new Promise((resolve) => {
      this.video.onloadeddata = () => resolve(this.video.videoWidth > 0);
      this.video.onerror = () => resolve(false);
      this.video.src = URL.createObjectURL(blob);
    });
  }

  close() {
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load(); // which stops it, and its calls for each frame
  }

  async ask({ text }, signal) {
    this.video.pause();
    const fields = { clip: this.file, text, threshold: byId("threshold").value };
    const lines = jsonLines(await upload("/api/track", fields, signal));
    this.info = (await lines.next()).value;
    for await (const match of lines) {
      signal.throwIfAborted();
      if (match.error) throw new Error(match.error);
      // The first box is shown at once, and the clip plays when all are in.
      if (!this.frames.length) this.seekTo(match);
      if (this.frames.at(-1)?.[0].frame === match.frame) this.frames.at(-1).push(match);
      else this.frames.push([match]);
      if (this.isShown(match)) this.draw();
      say(`Tracked ${match.time.toFixed(1)} of ${this.info.duration.toFixed(1)} s…`, "busy");
    }
    const count = this.frames.length;
    if (!count) return say("No match in this clip. A lower threshold may find one.");
    say(`Found in ${count === 1 ? "1 frame" : `${count} frames`}`);
    this.video.play().catch(() => {}); // a browser may leave that to the user
  }

  forget() {
    this.frames = [];
    this.draw();
  }

  /** The threshold decides where tracks begin and end, so a new one needs a new search. */
  onThreshold(askAgain) {
    askAgain();
  }

  seekTo({ time }) {
    this.video.currentTime = this.firstMediaTime + time - this.info.start + 0.1 / this.info.rate;
  }

  secondsFromScreen({ time }) {
    return Math.abs(time - this.info.start - this.elapsed);
  }

  isShown(match) {
    return this.secondsFromScreen(match) < 0.55 / this.info.rate;
  }

  draw() {
    if (!this.video.isConnected) return;
    // With a variable frame rate, several frames can be near enough.
    const distance = ([match]) => this.secondsFromScreen(match);
    const near = this.frames.filter(([match]) => this.isShown(match));
    const [matches = []] = near.sort((a, b) => distance(a) - distance(b));
    const boxes = matches.map(({ box, track_id, text, score }, index) => {
      const label = `${index ? "" : text} ${score.toFixed(2)}`;
      return boxOver(this.info, box, colourAt(track_id - 1), label);
    });
    byId("boxes").replaceChildren(...boxes);
  }
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece; !(piece = await reader.read().catch(lostServer)).done; ) {
    const lines = (unfinished + piece.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
