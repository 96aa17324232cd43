// Sends the chosen folder and files as one stream with a listing, and shows how far it has come.
const form = document.getElementById("upload");
const [progress, problem] = [form.querySelector("progress"), form.querySelector("[role=alert]")];
const NEVER_IMPORTED = /(^|\/)(\.git|\.venv|node_modules|\.trash)\//;

form.addEventListener("submit", (event) => {
  const pathOf = (file) => file.webkitRelativePath || file.name;
  const files = [...form.querySelectorAll("[type=file]")].flatMap((field) => [...field.files]).filter((file) => !NEVER_IMPORTED.test(pathOf(file)));
  if (!files.length) return;
  event.preventDefault();
  if (!progress.hidden) return;
  const [stream, body, request] = [new Blob(files), new FormData(form), new XMLHttpRequest()];
  const fail = (text) => {
    progress.hidden = true;
    problem.textContent = text;
  };
  if (files.length > form.dataset.mostFiles || stream.size > form.dataset.mostBytes) return fail(form.dataset.tooLarge);
  body.set("files", stream, "files");
  body.set("listing", JSON.stringify(files.map((file) => [pathOf(file), file.size, file.lastModified / 1000])));
  progress.hidden = false;
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onloadend = () => (request.status === 200 ? location.assign(request.responseURL) : fail(request.status === 422 ? request.responseText : form.dataset.failed));
  request.open("POST", form.action);
  request.send(body);
});
