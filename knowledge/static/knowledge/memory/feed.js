// Fetches the picture of the chosen time, and the present one again whenever it has changed.
const POLL_MS = 3000;

export class Feed {
  at = "";
  #revision = "";
  #isAsking = false;
  #isBehind = true;

  constructor(address, { isLive, show, complain }) {
    Object.assign(this, { address, show, complain });
    setInterval(() => !document.hidden && (this.#isBehind || (!this.at && isLive())) && this.#ask(), POLL_MS);
  }

  // The empty time is the present.
  goTo(at) {
    this.at = at;
    this.#isBehind = true;
    this.#ask();
  }

  urlFor(path = "") {
    const url = new URL(this.address, location.href);
    url.pathname += path;
    if (this.at) url.searchParams.set("at", this.at);
    return url;
  }

  // One request at a time, so a slider that is pulled along costs the server no more than it can answer.
  async #ask() {
    if (this.#isAsking) return;
    this.#isAsking = true;
    const [at, url] = [this.at, this.urlFor()];
    if (!this.#isBehind) url.searchParams.set("revision", this.#revision);
    const reply = await fetch(url).then((response) => (response.status === 204 ? {} : response.json())).catch(() => null);
    this.#isAsking = false;
    this.complain(reply ? (reply.problem ?? "") : null);
    if (reply?.nodes) {
      this.#revision = reply.revision;
      this.show(reply);
    }
    if (at !== this.at) this.#ask();
    else if (reply?.nodes || reply?.problem) this.#isBehind = false;
  }
}
