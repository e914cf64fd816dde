// Preferences for the test's Firefox profile.

// Software drivers are on its block list.
user_pref("webgl.force-enabled", true);
// It has no need of any host but the test's, which it reaches by address.
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
// No welcome may cover the page, which would stop its animation frames.
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
