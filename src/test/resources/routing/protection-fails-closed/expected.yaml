requests:
  shop.test/: shop/a:http
  shop.test/admin: "503"
  shop.test//admin: "503"
  shop.test/x/../admin/: "503"
  shop.test/%61dmin: "503"
  shop.test/admin?x=1: "503"
  shop.test/staff/list: "503"
  shop.test/debug/heap: "503"
problems:
  shop/admin: [InvalidPath, InvalidPath, ProtectionNotEnforced]
  shop/open: [NoEffect]
