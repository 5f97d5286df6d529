// The runtime's own WebSocket reaches a listener, and then a broker that intercepts it.
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { intercept } from 'leveret/web';
import { greet } from './greet.mjs';

const broker = new Broker();
const { webStompUrl } = await listen(broker, { port: false, webStompPort: 0 });
console.log(await greet(webStompUrl));
intercept(broker);
console.log(await greet('ws://rabbit.invalid:15674/ws'));
await broker.close();
