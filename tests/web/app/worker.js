import { Client } from '@stomp/stompjs';
import { Broker } from 'leveret';
import { intercept } from 'leveret/web';

intercept(new Broker());
const client = new Client({ brokerURL: 'ws://rabbit.invalid:15674/ws' });
client.onConnect = () => {
  client.subscribe('/topic/news', ({ body }) => postMessage(body));
  client.publish({ destination: '/topic/news', body: 'from a worker' });
};
client.activate();
