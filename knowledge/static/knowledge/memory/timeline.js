// The time slider. It has a step for each write but the last, and then one for the present.
export class Timeline {
  #past = [];

  constructor(slider, shown, nowLabel, choose) {
    this.slider = slider;
    slider.addEventListener("input", () => {
      const [at, label] = this.#past[slider.valueAsNumber] ?? ["", nowLabel];
      shown.textContent = label;
      slider.setAttribute("aria-valuetext", label);
      choose(at);
    });
  }

  // The steps stay as they are while one of them is chosen.
  offer(moments) {
    if (this.slider.valueAsNumber < this.#past.length) return;
    this.#past = moments.slice(0, -1);
    this.slider.max = this.#past.length;
    this.slider.value = this.#past.length;
    this.slider.disabled = !this.#past.length;
  }
}
