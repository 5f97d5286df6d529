import { Broker } from 'leveret';
import { intercept } from 'leveret/web';
import { joinChat } from './chat.js';

// These two lines stand in for RabbitMQ. Without them, the page talks to a real one.
const broker = new Broker();
intercept(broker);

for (const name of ['Ada', 'Grace']) {
  const pane = document.querySelector('template').content.firstElementChild.cloneNode(true);
  document.querySelector('main').append(pane);
  joinChat('ws://rabbit.invalid:15674/ws', name, pane);
}

document.querySelector('#break').addEventListener('click', () => broker.faults.resetConnections());
