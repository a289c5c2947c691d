// A clip on the stage. Its boxes are drawn over it as it plays, and arrive while it is tracked.

import { byId, colourAt, element, lostServer, say } from "./common.js";
import { boxOver, setStage, showBoxes } from "./stage.js";
import { checkReadable, upload } from "./uploads.js";

export class ClipView {
  frames = []; // the matches of each frame that has any, in order
  // A file's own clock need not start at 0, and the browser's times keep its offset while the
  // server's do not. Both are therefore counted from the first frame.
  firstMediaTime;
  elapsed = 0; // from the first frame to the one on screen
  frameCallback = 0;
  isCopy = false;

  constructor(file) {
    this.file = file;
    this.video = element("video", { controls: true, muted: true, loop: true, preload: "auto" });
    this.video.setAttribute("controlslist", "nofullscreen"); // which would leave the boxes behind
  }

  async open(signal) {
    await checkReadable(this.file);
    if (!(await this.load(this.file))) await this.convert(signal);
  }

  mount() {
    setStage(this.video, this.video.videoWidth, this.video.videoHeight);
  }

  /** Play a copy that the server makes. */
  async convert(signal) {
    say("Converting the clip for this browser…", "busy");
    // H.264 is the quicker to make, but Firefox on Linux plays it only if the system can.
    const webm = !this.video.canPlayType('video/mp4; codecs="avc1.64001f"');
    const copy = await upload("/page/playable", { clip: this.file, webm }, signal);
    if (!(await this.load(await copy.blob()))) throw new Error("This browser cannot play the clip.");
    this.isCopy = true;
  }

  /** Whether the browser can show this clip. Of some, it can play only the sound. */
  load(blob) {
    URL.revokeObjectURL(this.video.src);
    this.video.cancelVideoFrameCallback(this.frameCallback);
    this.firstMediaTime = undefined;
    this.firstFrame = new Promise((resolve) => {
      const onFrame = (_, { mediaTime }) => {
        this.firstMediaTime ??= mediaTime;
        this.elapsed = mediaTime - this.firstMediaTime;
        resolve();
        this.draw();
        this.frameCallback = this.video.requestVideoFrameCallback(onFrame);
      };
      this.frameCallback = this.video.requestVideoFrameCallback(onFrame);
    });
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

  async ask({ text, threshold, masks }, signal) {
    this.video.pause();
    this.forget();
    this.draw();
    const fields = { clip: this.file, text, threshold, masks, progress: true };
    const fault = await this.track(fields, signal);
    // A browser freezes where a clip breaks off, but plays a copy of the good part.
    if ((fault || this.video.error) && !this.isCopy) await this.convert(signal);
    signal.throwIfAborted();
    const count = this.frames.length;
    const found = `Found in ${count === 1 ? "1 frame" : `${count} frames`}`;
    if (fault) say(`${count ? found : "No match so far"}. ${fault}`, "error");
    else say(count ? found : "No match in this clip. A lower threshold may find one.");
    // A browser may leave playing to the user.
    if (count) this.firstFrame.then(() => this.video.play()).catch(() => {});
  }

  /** Gather the boxes as they arrive. Returns the server's line if the clip breaks off. */
  async track(fields, signal) {
    const lines = jsonLines(await upload("/api/track", fields, signal));
    this.info = (await lines.next()).value;
    byId("find").classList.remove("stale");
    for await (const line of lines) {
      signal.throwIfAborted();
      if (line.error) return line.error;
      if ("progress" in line) this.showProgress(line.progress);
      else this.add(line);
    }
  }

  showProgress(share) {
    Object.assign(byId("clip-progress"), { value: share, hidden: false });
    const { duration } = this.info;
    say(`Searched ${Math.floor(share * duration)} of ${Math.ceil(duration)} s…`, "busy");
  }

  add(match) {
    // The first box is shown at once, and the clip plays when all are in.
    if (!this.frames.length) this.firstFrame.then(() => this.seekTo(match));
    if (this.frames.at(-1)?.[0].frame === match.frame) this.frames.at(-1).push(match);
    else this.frames.push([match]);
    if (this.isShown(match)) this.draw();
  }

  forget() {
    this.frames = [];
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
    const boxes = matches.map(({ box, track_id, text, score, mask }, index) => {
      const isNamed = index === matches.findIndex((other) => other.text === text);
      const label = `${isNamed ? text : ""} ${score.toFixed(2)}`;
      return boxOver(this.info, box, colourAt(track_id - 1), label, isNamed ? "" : "unnamed", mask);
    });
    showBoxes(boxes);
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
