// Loads Pyodide, NumPy and the course from the site's own python/ folder, and runs site/judge.py.
const FOLDER = new URL("python/", import.meta.url).href;
const plainFetch = self.fetch.bind(self);

async function get(address) {
  const name = String(address).split("/").pop();
  // "no-cache" still uses the cache, but first asks whether the site has been built again.
  const response = await plainFetch(address, { cache: "no-cache" }).catch(() => null);
  if (!response?.ok) throw new Error(`${name} could not be fetched from this site.`);
  return response;
}

// Pyodide reports no progress, and hangs if a download fails. So its files are fetched first, and handed to it.
async function download(names, total) {
  const megabytes = (bytes) => Math.round(bytes / 1e6);
  let loaded = 0;
  const counter = () =>
    new TransformStream({
      transform(chunk, onward) {
        loaded += chunk.length;
        postMessage({ doing: `Loading Python: ${megabytes(loaded)} of ${megabytes(total)} MB`, done: loaded / total });
        onward.enqueue(chunk);
      },
    });
  const read = async (name) => new Response((await get(FOLDER + name)).body.pipeThrough(counter())).arrayBuffer();
  return new Map(await Promise.all(names.map(async (name) => [FOLDER + name, await read(name)])));
}

async function start() {
  postMessage({ doing: "Loading Python", done: 0 });
  const manifest = await (await get(FOLDER + "manifest.json")).json();
  const [files, { loadPyodide }, { default: createPyodideModule }] = await Promise.all([
    download(["pyodide.asm.wasm", "python_stdlib.zip", manifest.numpy, "course.zip"], manifest.bytes),
    import(FOLDER + "pyodide.js"),
    import(FOLDER + "pyodide.asm.js"),
  ]);
  // The type is set here because many servers do not know it, and WebAssembly insists on it.
  const headers = { "Content-Type": "application/wasm" };
  self.fetch = async (address) => new Response(files.get(String(address)), { headers });
  postMessage({ doing: "Starting Python…", done: null });
  const pyodide = await loadPyodide({
    indexURL: FOLDER,
    packageBaseUrl: FOLDER,
    lockFileContents: manifest.lock,
    createPyodideModule,
  });
  await pyodide.loadPackage(FOLDER + manifest.numpy, { messageCallback() {} });
  pyodide.unpackArchive(files.get(FOLDER + "course.zip"), "zip");
  files.clear();
  return pyodide.pyimport("rnpg_teach.site.judge").judge;
}

let started = null;
onmessage = async ({ data: { exercise, cells } }) => {
  try {
    const judge = await (started ??= start());
    postMessage({ doing: "Checking…", done: null });
    postMessage({ verdict: JSON.parse(judge(exercise, cells)) });
  } catch (error) {
    postMessage({ failure: `${String(error.message ?? error).replace(/\.$/, "")}.` });
  }
};
