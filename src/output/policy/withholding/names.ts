import { looseName } from '../../../core';

const ANY_TEXT = /[^]/;
const HTTP_CREDENTIALS = /^(basic|bearer|digest|token|\S+-hmac-\S+) |^\S{32,}$/i;
const COOKIES = /^[^\s=]+=/;

/** The names of credentials, each with the text that counts as one. A few have other uses too. */
const CREDENTIALS = new Map<string, RegExp>([
  ...words(`
    password passwd passphrase passwordHash hashedPassword passwordDigest encryptedPassword
    passwordSalt currentPassword newPassword oldPassword
    secret secretKey clientSecret apiSecret webhookSecret signingSecret jwtSecret
    totpSecret otpSecret mfaSecret twoFactorSecret
    apiKey xApiKey privateKey secretAccessKey awsSecretAccessKey connectionString
    accessToken refreshToken idToken authToken apiToken bearerToken sessionToken
    resetToken passwordResetToken resetPasswordToken
  `).map((name) => [name, ANY_TEXT] as const),
  ['authorization', HTTP_CREDENTIALS],
  ['proxyauthorization', HTTP_CREDENTIALS],
  ['cookie', COOKIES],
  ['setcookie', COOKIES],
]);

/** Names that objects of every kind have, so that they say little about which class one is of. */
const EVERYDAY = new Set(
  words(`
    id uuid key slug code v version
    userId ownerId authorId accountId customerId tenantId orgId organizationId companyId teamId
    workspaceId projectId parentId orderId productId categoryId
    createdAt updatedAt deletedAt modifiedAt created updated createdDate updatedDate deletedDate
    createdOn updatedOn createdBy updatedBy deletedBy date timestamp
    status state type kind role active isActive enabled deleted isDeleted
    name title label description message value url
    data items results meta metadata count total page limit offset size cursor next
  `),
);

/** What text under this name is a credential. Undefined for any other name. */
export function credentialPattern(name: string): RegExp | undefined {
  return CREDENTIALS.get(looseName(name));
}

/** Whether a name is as common as `id`, `status` or `createdAt`. */
export function isEveryday(name: string): boolean {
  return EVERYDAY.has(looseName(name));
}

/** A name as SQL may spell it: `taxId`, `tax_id` and `TAXID` are one. `_id` and `id` stay apart. */
export function spellingOf(name: string): string {
  return name.replace(/(?<=[^_])[_-](?=[^_])/g, '').toLowerCase();
}

function words(text: string): string[] {
  return text.trim().toLowerCase().split(/\s+/);
}
