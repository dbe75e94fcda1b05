// The form works without this. It adds drag and drop and a progress bar, and then shows the server's own page.
"use strict";

const root = document.documentElement;
const find = (selector) => document.querySelector(selector);
let upload = null;

function notify(selector) {
  for (const notice of document.querySelectorAll(".notice")) notice.hidden = !selector || !notice.matches(selector);
}

function showChoice() {
  const [file] = find("input").files;
  find(".invitation").hidden = Boolean(file);
  find(".chosen").hidden = !file;
  find(".chosen bdi").textContent = file?.name ?? "";
  const fits = !file || file.size <= Number(find("form").dataset.maxSize);
  notify(fits ? null : "#too-large");
  return fits;
}

function showProgress(fraction) {
  find("progress").value = Math.floor(100 * fraction);
  find(".sending span").textContent = `${find("progress").value}%`;
}

function showSending(sending) {
  find("form").ariaBusy = String(sending);
  find("input").disabled = sending;
  find(".sending").hidden = find(".quiet").hidden = !sending;
  find("[type=submit]").hidden = sending;
  find(sending ? ".quiet" : "[type=submit]").focus();
}

function showLocalTime() {
  const time = find("time");
  if (time) time.textContent = new Date(time.dateTime).toLocaleTimeString([], { timeStyle: "short" });
}

// The page that the server answers with, or null if something else answered, or nothing.
function fetchPage(request, method, body) {
  return new Promise((resolve) => {
    request.open(method, location.href);
    request.setRequestHeader("Accept", "text/html");
    request.responseType = "document";
    request.onloadend = () => resolve(request.response?.querySelector("main[data-state]") ? request.response : null);
    request.send(body);
  });
}

async function send(form) {
  const body = new FormData(form);
  let cancelled = false;
  upload = new XMLHttpRequest();
  upload.upload.onprogress = (event) => showProgress(event.loaded / event.total);
  upload.onabort = () => (cancelled = true);
  showProgress(0);
  showSending(true);
  let page = await fetchPage(upload, "POST", body);
  if (!page && !cancelled) {
    // A refusal can close the connection before the browser has read it. The link remembers why.
    page = await fetchPage(new XMLHttpRequest(), "GET");
    if (page?.querySelector("[data-state=waiting], [data-state=receiving]")) page = null;
  }
  upload = null;
  if (!page) {
    showSending(false);
    return notify(cancelled ? null : "#lost");
  }
  document.title = page.title;
  find("main").replaceWith(page.querySelector("main"));
  showLocalTime();
  (find(".notice:not([hidden])") ?? find("h1")).focus();
}

root.classList.add("scripted");
showLocalTime();
if (find("input")?.files.length) showChoice(); // the browser kept the choice over a reload
document.addEventListener("change", showChoice);
document.addEventListener("click", (event) => event.target.matches(".quiet") && upload?.abort());
document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (showChoice()) send(event.target);
});

// The whole page takes a drop: a near miss would otherwise open the file in place of the page.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  root.classList.add("over");
});
document.addEventListener("dragleave", () => root.classList.remove("over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  root.classList.remove("over");
  const { files } = event.dataTransfer;
  if (upload || !find("form") || !files.length) return;
  if (files.length > 1) return notify("#several");
  find("input").files = files;
  showChoice();
});
