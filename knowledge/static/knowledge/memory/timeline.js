// The time slider and the date. The slider has a step for each write but the last, and then one for the present.
export class Timeline {
  #past = [];

  constructor(slider, day, shown, nowLabel, choose) {
    this.slider = slider;
    slider.addEventListener("input", () => {
      const [at, label] = this.#past[slider.valueAsNumber] ?? ["", nowLabel];
      day.value = "";
      shown.textContent = label;
      slider.setAttribute("aria-valuetext", label);
      choose(at);
    });
    // A day is shown as it ended, in the browser's time zone.
    day.addEventListener("change", () => {
      const end = new Date(`${day.value}T23:59:59.999`);
      if (day.value && !(end.getFullYear() > 1970)) return;
      slider.value = day.value ? this.#past.findLastIndex(([at]) => new Date(at) <= end) : slider.max;
      shown.textContent = day.value || nowLabel;
      choose(day.value && end.toISOString());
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
