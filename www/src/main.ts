import '@xyflow/svelte/dist/base.css';
import 'uplot/dist/uPlot.min.css';
import './app.css';
import { mount } from 'svelte';
import App from './App.svelte';

/** A static host answers with the file of that name, which says no. With no answer, as when offline, it is no too. */
async function isServedByBroker(): Promise<boolean> {
  const { live } = await (await fetch('live.json')).json();
  return live === true;
}

isServedByBroker()
  .catch(() => false)
  .then((hasConsole) => mount(App, { target: document.body, props: { hasConsole } }));
