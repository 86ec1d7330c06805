// Calls to the server. It may forget a picture at any time, so the files stay here and are sent again when needed.

const token = new URLSearchParams(location.hash.slice(1)).get("token");
const files = new Map();

export class Problem extends Error {
  constructor(message, status) {
    const beginsWithName = /^[^,;]+: /.test(message);
    super((beginsWithName ? message : message[0].toUpperCase() + message.slice(1)) + (message.endsWith(".") ? "" : "."));
    this.status = status; // 0 if the server could not be reached.
  }
}

async function send(path, options = {}) {
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`api/editor/${path}`, { ...options, headers }).catch(() => {
    throw new Problem("the server cannot be reached. Your work is kept here; start facemend serve again", 0);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `the server failed with status ${response.status}` }));
  throw new Problem(detail, response.status);
}

export const get = (path) => send(path);

export async function open(original) {
  // A copy in memory stays readable when the file on the disk is replaced, as by a download.
  const file = new File([await original.arrayBuffer()], original.name);
  const body = new FormData();
  body.append("file", file);
  const picture = await (await send("open", { method: "POST", body })).json();
  files.set(picture.id, file);
  return { ...picture, name: file.name };
}

export async function post(path, content) {
  const body = JSON.stringify(content);
  const attempt = () => send(path, { method: "POST", body, headers: { "Content-Type": "application/json" } });
  try {
    return await attempt();
  } catch (problem) {
    if (problem.status !== 404) throw problem;
    for (const [id, file] of files) if (body.includes(id)) await open(file);
    return attempt();
  }
}

export const bitmap = async (path, content) => createImageBitmap(await (await post(path, content)).blob());

/** The header of an answer, with its patches drawn on one canvas that lies at `x`, `y` in the photo. */
export async function layer(path, content) {
  const bytes = await (await post(path, content)).arrayBuffer();
  let offset = 4 + new DataView(bytes).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, offset - 4)));
  if (!header.boxes.length) return header;
  const [x, y] = [0, 1].map((axis) => Math.min(...header.boxes.map((box) => box[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...header.boxes.map((box) => box[axis] + box[axis + 2])));
  const canvas = new OffscreenCanvas(right - x, bottom - y);
  for (const [left, top, width, height] of header.boxes) {
    const pixels = new Uint8ClampedArray(bytes, offset, 4 * width * height);
    canvas.getContext("2d").putImageData(new ImageData(pixels, width), left - x, top - y);
    offset += pixels.length;
  }
  return { ...header, canvas, x, y };
}
