// The panel that tells of the selected node.
const NARROW_SHARE = 0.42;

export class Details {
  #node = null;
  #latest = null;
  #html = "";

  constructor(panel, feed, { close, follow }) {
    Object.assign(this, { panel, feed, body: panel.querySelector(".g-card") });
    panel.querySelector("button").addEventListener("click", close);
    this.body.addEventListener("click", (event) => {
      const id = event.target.closest("[data-node]")?.dataset.node;
      if (id && !event.ctrlKey && !event.metaKey && follow(id)) event.preventDefault();
    });
  }

  // In a narrow window it lies along the bottom, and may grow to its full height.
  get covered() {
    const { offsetWidth, parentElement: stage } = this.panel;
    const isAlongBottom = offsetWidth > stage.clientWidth * 0.8;
    return isAlongBottom ? { right: 0, bottom: stage.clientHeight * NARROW_SHARE } : { right: offsetWidth, bottom: 0 };
  }

  async show(node) {
    const url = (this.#latest = node && this.feed.urlFor(`../details/${node.id}/`));
    this.panel.hidden = !node;
    if (node && node !== this.#node) this.#showName(node);
    this.#node = node;
    if (!node || node.url) return;
    const html = await fetch(url).then((response) => (response.ok && !response.redirected ? response.text() : "")).catch(() => "");
    if (url === this.#latest && html && html !== this.#html) this.body.innerHTML = this.#html = html;
  }

  #showName({ name, url }) {
    const heading = document.createElement("h2");
    heading.append(Object.assign(document.createElement("a"), { textContent: name, className: "g-link" }, url ? { href: url } : {}));
    this.body.replaceChildren(heading);
    this.#html = "";
  }
}
