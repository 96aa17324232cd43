// The map as the server last sent it, with this tab's writes laid over it until the server has them.
//
// A write is { deed, arguments, preview, makes, done, refused, shown }. `makes` gives the keys that stand for the rows
// that it creates. A row keeps its key for the life of the tab, so the selection does not notice when it gets an id.
// One request runs at a time, so a map that arrives holds every write that was answered before it.
import { Graph } from "./graph.js";
import { get, post } from "./server.js";

const POLL_MS = 1500;

export class Store extends EventTarget {
  folds = new Map();
  graph = new Graph(new Map(), new Map(), this.folds);
  latest = null;
  failure = "";
  #stored = { nodes: new Map(), edges: new Map() };
  #writes = [];
  #ids = new Map();
  #keys = new Map();
  #keyPrefix = `new-${Math.random().toString(36).slice(2)}-`;
  #keyCount = 0;
  #running = null;

  start() {
    setInterval(() => (!document.hidden || this.unsaved.length) && this.sync(), POLL_MS);
    document.addEventListener("visibilitychange", () => document.hidden || this.sync());
    this.sync();
  }

  newKey = () => this.#keyPrefix + this.#keyCount++;
  idOf = (key) => this.#ids.get(key) ?? key;
  keyOf = (id) => this.#keys.get(id) ?? id;
  isStored = (key) => !this.idOf(key).startsWith(this.#keyPrefix);

  get unsaved() {
    return this.#writes.filter((write) => !write.isAnswered);
  }

  write(write) {
    this.#writes.push(write);
    this.redraw();
    this.sync();
  }

  // A refused write is held: it stays in view until it is sent again or dropped, and those that need its rows wait.
  resend(write, changes = {}) {
    Object.assign(write.arguments, changes);
    write.isHeld = false;
    write.notice?.remove();
    this.redraw();
    this.sync();
  }

  drop(write) {
    write.notice?.remove();
    this.#writes = this.#writes.filter((one) => one !== write);
    for (const key of Object.values(write.makes ?? {})) {
      for (const other of this.unsaved.filter((one) => this.#awaitedBy(one).includes(key))) {
        // What was typed under a discarded node moves up to its parent.
        if (other.deed === "add_node") other.arguments.parent = write.arguments.parent;
        else this.drop(other);
      }
    }
    this.redraw();
    this.sync();
  }

  sync() {
    return (this.#running ??= this.#run().finally(() => (this.#running = null)));
  }

  redraw() {
    const rows = { nodes: new Map(this.#stored.nodes), edges: new Map(this.#stored.edges) };
    for (const write of this.#writes) write.preview?.(rows, write);
    this.graph = new Graph(rows.nodes, rows.edges, this.folds);
    this.dispatchEvent(new Event("change"));
  }

  async #run() {
    let failure;
    do {
      const write = this.#next();
      failure = write ? await this.#send(write) : await this.#refresh();
      if (failure !== this.failure) {
        this.failure = failure;
        this.redraw();
      }
    } while (!failure && (this.#next() || this.#writes.some((write) => write.isAnswered)));
  }

  #next() {
    return this.unsaved.find((write) => !write.isHeld && !this.#awaitedBy(write).length);
  }

  #awaitedBy(write) {
    return Object.values(write.arguments).flat(2).filter((value) => typeof value === "string" && !this.isStored(value));
  }

  async #send(write) {
    const withIds = JSON.stringify(write.arguments, (_, value) => this.#ids.get(value) ?? value);
    const reply = await post(`do/${write.deed}`, { arguments: withIds });
    // An undo whose answer was lost may have happened, and sending it again would take back a second change.
    if (reply.failure && reply.failure !== "failed" && !write.isSentOnce) return reply.failure;
    if (reply.failure || reply.refusal) {
      write.isHeld = true;
      write.refused(reply.refusal ?? { code: "FAILED" }, write);
      this.redraw();
      return "";
    }
    for (const [name, key] of Object.entries(write.makes ?? {})) {
      if (!reply[name]) continue;
      this.#ids.set(key, reply[name]);
      this.#keys.set(reply[name], key);
    }
    write.isAnswered = true;
    write.done?.(reply);
    return "";
  }

  async #refresh() {
    const reply = await get("data", { revision: this.latest?.revision ?? "" });
    if (reply.failure) return reply.failure;
    const answered = this.#writes.filter((write) => write.isAnswered);
    this.#writes = this.unsaved;
    if (reply.nodes) {
      const keyed = (rows) => new Map(rows.map((row) => [this.keyOf(row.id), { ...row, id: this.keyOf(row.id) }]));
      const edges = reply.edges.map((edge) => ({ ...edge, from: this.keyOf(edge.from), to: this.keyOf(edge.to) }));
      this.#stored = { nodes: keyed(reply.nodes), edges: keyed(edges) };
      this.latest = reply;
    }
    if (reply.nodes || answered.length) this.redraw();
    answered.forEach((write) => write.shown?.());
    return "";
  }
}
