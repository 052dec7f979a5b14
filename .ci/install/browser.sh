# The browser that Playwright drives.
apt-get install -y -qq --no-install-recommends chromium >/dev/null
