import { launchFirefox } from '../support/firefox.js';
import { testInBrowser } from './every-browser.js';
import { useTabs } from './support.js';

testInBrowser(useTabs(launchFirefox));
