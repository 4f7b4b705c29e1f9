// Starts the engine of a static site. The Go program in ../wasm then answers engine.js itself.

const scope = /** @type {typeof globalThis & {importScripts(url: string): void, Go: new () => {importObject: WebAssembly.Imports, run(instance: WebAssembly.Instance): Promise<void>}}} */ (globalThis);

async function runEngine() {
  scope.importScripts('wasm_exec.js');
  const go = new scope.Go(), response = await fetch('isrsim.wasm');
  if (!response.ok) throw new Error(`the host answers ${response.status} for isrsim.wasm`);
  // Streaming would need a media type that not every host gives.
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), go.importObject);
  await go.run(instance);
  throw new Error("it has crashed, and the browser's console says why");
}

runEngine().catch(error => postMessage({ failure: error.message }));
