import { createRoot } from 'react-dom/client';
import { App } from './app';
import './styles/base.css';
import './styles/layout.css';
import './styles/tools.css';
import './styles/form.css';
import './styles/chats.css';

createRoot(document.querySelector('#app')!).render(<App />);
