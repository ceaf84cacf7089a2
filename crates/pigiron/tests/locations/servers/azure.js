// Serves Azure's blob service on loopback, with the account `shop` and its container `logs`.
// Prints its port, and ends when its input does.

const KEY = Buffer.from("dummy");
process.env.AZURITE_ACCOUNTS = `shop:${KEY.toString("base64")}`;
process.argv.splice(2, 1, "--location", process.argv[2], "--blobHost", "127.0.0.1", "--blobPort", "0");
process.argv.push("--skipApiVersionCheck", "--silent");
const { BlobServerFactory } = require("azurite/dist/src/blob/BlobServerFactory");

async function serve() {
  const server = await new BlobServerFactory().createServer();
  await server.start();
  const address = server.getHttpServerAddress();
  const headers = { "x-ms-date": new Date().toUTCString(), "x-ms-version": "2021-08-06" };
  const signed = Object.entries(headers).map(([name, value]) => `${name}:${value}\n`);
  const text = `PUT${"\n".repeat(12)}${signed.join("")}/shop/shop/logs\nrestype:container`;
  headers.authorization = `SharedKey shop:${require("crypto").createHmac("sha256", KEY).update(text).digest("base64")}`;
  const made = await fetch(`${address}/shop/logs?restype=container`, { method: "PUT", headers });
  if (!made.ok) throw new Error(await made.text());
  console.log("port", new URL(address).port);
  process.stdin.on("end", process.exit).resume();
}

serve();
