// Moves the position: plays, steps and stops. It knows nothing of what is drawn.

export class Player {
  position = 0;
  start = 0;
  end = 0;
  speed = 1;
  playing = false;
  #until = 0;
  #request = 0;

  /** @param {() => void} moved Called whenever the position changes, or playing starts or stops. */
  constructor(moved) {
    this.moved = moved;
  }

  /** @param {number} position */
  seek(position) {
    this.position = Math.min(Math.max(position, this.start), this.end);
    this.pause();
  }

  pause() {
    cancelAnimationFrame(this.#request);
    this.playing = false;
    this.moved();
  }

  /** @param {number} until */
  play(until = this.end) {
    cancelAnimationFrame(this.#request);
    this.#until = Math.min(until, this.end);
    this.playing = true;
    this.#tick(performance.now());
    this.moved();
  }

  /** @param {number} before */
  #tick(before) {
    this.#request = requestAnimationFrame(now => {
      // A hidden tab gets no ticks, and must not jump when it comes back.
      const position = this.position + Math.min(Math.max(now - before, 0), 200) * this.speed;
      if (position >= this.#until) {
        this.seek(this.#until);
        return;
      }
      this.position = position;
      this.#tick(now);
      this.moved();
    });
  }
}
