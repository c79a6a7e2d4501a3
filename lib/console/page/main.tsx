import { render } from 'preact';
import { App } from './app.tsx';
import { signIn } from './client.ts';

await signIn();
render(<App />, document.getElementById('app') as HTMLElement);
