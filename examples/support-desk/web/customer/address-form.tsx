import { useState, type ComponentProps, type ReactNode } from 'react';
import type { Address } from '../../server/shop/address-form';

interface Props {
  isOpen: boolean;
  onAnswer: (address: Address) => void;
}

/** The answer to `ask_address`. If the server refuses it, the form opens again with what was typed. */
export function AddressForm({ isOpen, onAnswer }: Props): ReactNode {
  const [address, setAddress] = useState({ street: '', city: '', postcode: '' });
  if (!isOpen) return null;

  const field = (name: keyof Address): ComponentProps<'input'> => ({
    required: true,
    value: address[name],
    onChange: ({ target }) => setAddress({ ...address, [name]: target.value }),
  });

  return (
    <form
      className="address"
      aria-label="New address"
      onSubmit={(event) => {
        event.preventDefault();
        const { street, city, postcode } = address;
        onAnswer({ street: street.trim(), city: city.trim(), postcode: postcode.trim() });
      }}
    >
      <label className="whole">
        Street <input {...field('street')} autoComplete="address-line1" />
      </label>
      <label>
        City <input {...field('city')} autoComplete="address-level2" />
      </label>
      <label>
        Postcode <input {...field('postcode')} autoComplete="postal-code" inputMode="numeric" />
      </label>
      <button className="primary whole">Use this address</button>
    </form>
  );
}
