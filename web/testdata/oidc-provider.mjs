// A real OpenID Connect provider on loopback, with one client. It prints its issuer once it listens.
// Usage: node oidc-provider.mjs REDIRECT_URI
//
// Its sign-in page takes any "subject:name". The subject "late" comes back after its code has expired.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import Provider from "oidc-provider";

const server = createServer();
await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
// The site is at 127.0.0.1, so with this name the browser treats the provider as another site.
const issuer = `http://localhost:${server.address().port}`;
const names = new Map();

const provider = new Provider(issuer, {
  clients: [{ client_id: "site", client_secret: "its secret", redirect_uris: [process.argv[2]] }],
  claims: { openid: ["sub", "email"], profile: ["preferred_username"] },
  clockTolerance: 0,
  features: { devInteractions: { enabled: false } }, // its own pages load a font from the internet
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, preferred_username: names.get(sub), email: "the-same@example.org" }),
  }),
  pkce: { required: () => true },
  renderError: (context, error) => { context.body = JSON.stringify(error); },
  ttl: { AuthorizationCode: (_, code) => (code.accountId === "late" ? 1 : 600) },
});

provider.use(async (context, next) => {
  // Without its session cookie, the provider asks who it is each time.
  context.req.headers.cookie = context.req.headers.cookie?.replace(/_session[^;]*/g, "");
  await next();
  if (context.oidc?.entities.AuthorizationCode?.accountId === "late") await sleep(2100);
});

async function interact(request, response, answer) {
  if (answer.size === 0) {
    response.setHeader("Content-Type", "text/html");
    response.end(`<link rel="icon" href="data:,"><form><input id="who" name="who"><button>Allow</button>
      <button id="refuse" name="refuse" value="yes">Refuse</button></form>`);
  } else if (answer.has("refuse")) {
    await provider.interactionFinished(request, response, { error: "access_denied" });
  } else {
    const [accountId, name] = answer.get("who").split(":");
    names.set(accountId, name);
    const grant = new provider.Grant({ accountId, clientId: "site" });
    grant.addOIDCScope("openid profile");
    const consent = { grantId: await grant.save() };
    await provider.interactionFinished(request, response, { login: { accountId }, consent });
  }
}

const serveProtocol = provider.callback();
server.on("request", (request, response) => {
  const { pathname, searchParams } = new URL(request.url, issuer);
  if (pathname.startsWith("/interaction/")) interact(request, response, searchParams);
  else serveProtocol(request, response);
});
console.log(`issuer ${issuer}`);
